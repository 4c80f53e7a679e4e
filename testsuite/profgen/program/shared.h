// Both units use these.  -DEDITED changes the code of two functions and renames a third.
#ifndef SHARED_H
#define SHARED_H

inline int weigh(int value) {
#ifdef EDITED
  if (value < 0)
    return 0;
#endif
  return value % 4 ? value : 2 * value;
}

template <class T> struct box {
  T value;
  T operator&(const box<T> &other) const {
#ifdef EDITED
    if (other.value < 0)
      return 0;
#endif
    return weigh(value) & other.value;
  }
};

int left(int rounds);
int right(int rounds);

#endif
