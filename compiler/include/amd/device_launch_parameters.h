// prelude/submission.h has provided this already.
