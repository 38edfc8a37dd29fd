/* Parses a generated document with namespaces, attributes and entities, in small pieces. */
#include <stdio.h>
#include <string.h>
#include "expat.h"

struct totals { long elements, attributes, characters, depth, deepest; };

static void start(void *data, const char *name, const char **attributes) {
  struct totals *totals = data;
  totals->elements++;
  for (; *attributes; attributes += 2) totals->attributes += strlen(attributes[1]);
  if (++totals->depth > totals->deepest) totals->deepest = totals->depth;
}

static void end(void *data, const char *name) { ((struct totals *)data)->depth--; }

static void characters(void *data, const char *text, int length) { ((struct totals *)data)->characters += length; }

int main(void) {
  struct totals totals = {0};
  char piece[512] = "<!DOCTYPE list [<!ENTITY who 'a reader'>]><list xmlns='urn:list' xmlns:p='urn:price'>";
  XML_Parser parser = XML_ParserCreateNS(NULL, '|');
  XML_SetHashSalt(parser, 1);
  XML_SetUserData(parser, &totals);
  XML_SetElementHandler(parser, start, end);
  XML_SetCharacterDataHandler(parser, characters);
  int is_good = XML_Parse(parser, piece, strlen(piece), 0);
  for (int i = 0; i < 20000; i++) {
    int length = sprintf(piece,
                         "<item id='%d' p:cents='%d'><name>Book &#%d; for &who; &amp; friends</name><!-- note -->"
                         "<k%d><![CDATA[1 < 2]]></k%d></item>\n",
                         i, i * 37 % 1000, 65 + i % 26, i % 50, i % 50);
    is_good &= XML_Parse(parser, piece, length, 0);
  }
  is_good &= XML_Parse(parser, "</list>", 7, 1);
  XML_ParserFree(parser);
  printf("%ld %ld %ld %ld\n", totals.elements, totals.attributes, totals.characters, totals.deepest);
  return !is_good;
}
