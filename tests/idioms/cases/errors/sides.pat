c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }
= { void f(int m, int *v) { } } // error: called `m`

c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }
= { void f(int n, long *v) { } } // error: `v` is `long *`

c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }
= { void f(int n) { } } // error: has 1 parameter

c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }
= { int f(int n, int *v) { return 0; } } // error: returns `int`

c { void f(int n, int *v) { for (int i = 0; i < n; i++) w[i] = 0; } } // error: undeclared identifier 'w'
= { void f(int n, int *v) { } }

c { int v; } // error: defines no function
= { void f(void) { } }

c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } } = {
  #include <no_such_header.h> // error: file not found
  void f(int n, int *v) { }
}
