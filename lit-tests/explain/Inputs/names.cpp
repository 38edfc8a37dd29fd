// Overloads, templates, a constraint that the demangler does not know, a stack slot and a long line.
namespace std { template <class A, class B> struct pair {}; }
void show(char *);

struct Grid {
  int cells[9];
  int at(int) const;
  int at(int, int) const;
};
int Grid::at(int place) const { return cells[place]; }
int Grid::at(int row, int column) const { return cells[3 * row + column]; }

template <class T> struct Box {
  char *out;
  void put(const char *text) {
    char scratch[8];
    show(scratch);
    while (*text) *out++ = *text++;
    /* ............................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................ */ *out = '!';
    show(out);
  }
};
template struct Box<std::pair<int, long>>;

template <class T> int first(T *all) requires(sizeof(T) == 4) { return *all; }
template int first(int *);
template <class T, T N> int nth(int *all) { return all[N]; }
template int nth<long, 2>(int *);

template <class T, bool IsFast> struct Engine {
  int step(int *at) { return *at; }
};
template struct Engine<Grid, true>;
template struct Engine<Grid, false>;
