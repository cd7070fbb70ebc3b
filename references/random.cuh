// Random inputs. Each draw is a pure function of the seed, a purpose and an index, so elements are
// made in any order, and only exact arithmetic is used, so every device makes the same ones.

#pragma once

#include "team.cuh"

// 128 random bits. Normal and Uniform are independent of each other; the rest share Uniform's bits.
class Draw {
 public:
  __device__ explicit Draw(uint4 bits) : bits_(bits) {}

  // The sum of six uniforms: mean 0, variance 1, and within 4.25.
  __device__ float Normal() const {
    const int sum = (bits_.x & 0xffff) + (bits_.x >> 16) + (bits_.y & 0xffff) + (bits_.y >> 16) +
                    (bits_.z & 0xffff) + (bits_.z >> 16);
    return static_cast<float>(sum - 3 * 0xffff) * (1.41421356f / 65536);
  }
  // In [0, 1).
  __device__ float Uniform() const { return static_cast<float>(bits_.w >> 8) * 0x1p-24f; }
  __device__ bool Chance(float probability) const { return Uniform() < probability; }
  // In [0, count).
  __device__ int Below(int count) const { return __umulhi(bits_.w, count); }
  // In [2^low, 2^high), with every power of two equally likely.
  __device__ float Scale(int low, int high) const {
    return __int_as_float(((127 + low) << 23) + Below((high - low) << 23));
  }
  // One of the four words that all of the above are made of.
  __device__ unsigned Word(int i) const {
    return i == 0 ? bits_.x : i == 1 ? bits_.y : i == 2 ? bits_.z : bits_.w;
  }

 private:
  uint4 bits_;
};

// Names a sequence of draws.
struct Purpose {
  __device__ consteval Purpose(const char* name) {
    while (*name != '\0') hash = (hash ^ *name++) * 16777619u;
  }
  unsigned hash = 2166136261u;
};

class Random {
 public:
  __device__ explicit Random(Index seed) : seed_(seed) {}

  // A number that the judge counts up between the trials of a shape that has few rows.
  __device__ int turn() const { return seed_ % kernelgate::abi::kTurns; }

  // Philox-4x32 with ten rounds, so that the inputs do not give the seed away.
  __device__ Draw operator()(Purpose purpose, Index index = 0) const {
    uint4 x = {static_cast<unsigned>(index), static_cast<unsigned>(index >> 32), purpose.hash, 0};
    unsigned low = seed_;
    unsigned high = seed_ >> 32;
#pragma unroll
    for (int round = 0; round < 10; ++round, low += 0x9e3779b9, high += 0xbb67ae85) {
      const unsigned long first = 0xd2511f53ul * x.x;
      const unsigned long second = 0xcd9e8d57ul * x.z;
      x = {static_cast<unsigned>(second >> 32) ^ x.y ^ low, static_cast<unsigned>(second),
           static_cast<unsigned>(first >> 32) ^ x.w ^ high, static_cast<unsigned>(first)};
    }
    return Draw(x);
  }

 private:
  Index seed_;
};

// Normal, but for one element in 512 that is 16 times larger.
__device__ inline float WithOutliers(Draw draw) {
  return draw.Normal() * (draw.Chance(1.0f / 512) ? 16 : 1);
}
