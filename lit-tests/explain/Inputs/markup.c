// The names here would break out of HTML, JSON, YAML or DOT if they were not escaped.
#line 3 "<img src=x onerror='window.hacked=1'>\"it's\".c"
int hostile(int *p, int *q, float *f) __asm__("</script><script>window.hacked=1</script><b>\"it's\"\\l&amp;{a|b}/..");
int hostile(int *p, int *q, float *f) {
  *p = 0;
  *p = 1;
  *q = 2;
  *f = 3;
  return *p;
}

int plain(int *p) { return *p; }
