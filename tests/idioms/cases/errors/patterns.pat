c { void f(int *v) { v[0] = 0; } } // error: has no loop
= { void f(int *v) { } }

c { void f(int n, int *v) { for (int i = 0; i < n; i++) { if (v[i]) break; v[i] = 1; } } } // error: `break`
= { void f(int n, int *v) { } }

c { void f(int n, int unused, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } } // error: what `unused` is
= { void f(int n, int unused, int *v) { } }

c { void f(int m, int n, int *v) { for (int i = 0; i < m * n; i++) v[i] = 0; } } // error: only together
= { void f(int m, int n, int *v) { } }

c { int n; void f(int *v) { for (int i = 0; i < n; i++) v[i] = 0; } } // error: must be a parameter
= { void f(int *v) { } }

c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }
when { v[0] > 1 } // error: only compute with the parameters
= { void f(int n, int *v) { } }

c { void f(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }
when { m > 1 } // error: undeclared identifier 'm'
= { void f(int n, int *v) { } }
