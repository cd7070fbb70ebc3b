apiVersion: v2
name: kernelgate
description: A grader of GPU kernels, with its workers and their broker
version: 0.1.0
appVersion: 0.1.0
