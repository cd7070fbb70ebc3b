__device__ float generate_x(const Args&, Random random, int i) { return random("x", i).Normal(); }

__device__ Real y(const Args& a, const Row&, int i) { return Real(a.x[i]) * a.factor; }
