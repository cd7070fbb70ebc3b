__device__ float generate_a(const Args& args, Random random, int i) {
  return WithOutliers(random("a", i)) * random("a scale", i / args.K).Scale(-4, 4);
}

__device__ float generate_w(const Args& args, Random random, int i) {
  return random("w", i).Normal() * random("w scale", i / args.K).Scale(-7, -3);
}

__device__ Real c(const Args& args, const Row& row, int n) {
  return Round<bf16>(Dot(args.K, args.a + row.index * args.K, args.w + Index{n} * args.K));
}
