"""Judges one output against its exact value, and against what the permitted roundings make of it.

Noise is known only from samples, which are pooled over tiles. A tile's noise is the largest that
any sample has shown, so further samples can only turn a failure into a pass.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch

from module_reference import TaskFault
from module_reference.draws import CHUNK
from module_reference.element_noise import MOST_ELEMENTS, ElementNoise
from module_reference.roundings import UNIT
from module_reference.strays import Strays
from module_reference.typical import noise_floor
from module_reference.undetermined import Undetermined

TILE = 256
# An element may err by this many times the largest noise in its tile. It exceeds every gain, so
# that a jump which one sample has shown is allowed.
ELEMENT_LIMIT = 5
# The share of what is not a number, or is a wrong integer.
HOPELESS = 1e9


@dataclass(frozen=True)
class Verdict:
    """The shares are of the limits, so above 1 fails."""

    element_share: float
    rms_error: float
    rms_limit: float
    # The median of the tiles' errors, which a few jumps cannot raise.
    typical_error: float
    tiles: int
    own_noise_share: float = 0

    @property
    def tile_share(self) -> float:
        return min(max(self.element_share, self.rms_error / self.rms_limit), HOPELESS)

    @property
    def share(self) -> float:
        return min(max(self.tile_share, self.own_noise_share), HOPELESS)


@dataclass(frozen=True)
class Tiles:
    rms: torch.Tensor
    peak: torch.Tensor


@dataclass(frozen=True)
class Errors(Tiles):
    each: torch.Tensor | None  # Of a small output's elements.


class RealOutput:
    """All tensors are flat."""

    def __init__(self, exact: torch.Tensor, dtype: torch.dtype) -> None:
        self.exact = exact
        self._undetermined: Undetermined | None = None  # Few checks get far enough to need one.
        self._excused: torch.Tensor | None = None
        self._is_finite = bool(exact.sum().isfinite())
        if not self._is_finite and exact.isnan().any():
            raise TaskFault("its result has a NaN")
        smallest = 2.0**-24 if dtype == torch.float16 else torch.finfo(dtype).smallest_normal
        size = self._tiles(None)
        if not size.peak.max() <= torch.finfo(dtype).max:
            raise TaskFault("its result is too large for its type")
        self._least = Tiles(*(one * UNIT[dtype] + smallest for one in (size.rms, size.peak)))
        self._sampled = Tiles(torch.zeros_like(size.rms), torch.zeros_like(size.rms))
        self._noise = self._pooled = self._least
        self._strays = Strays(size.peak)
        self._own: ElementNoise | None = None
        if len(exact) <= MOST_ELEMENTS:
            least = self._sizes(None) * UNIT[dtype] + smallest
            self._own = ElementNoise(least, size.peak.repeat_interleave(TILE)[: len(exact)])

    def add_sample(self, noisy: torch.Tensor, gain: int) -> None:
        seen = self._tiles(noisy)
        self._strays.add_sample(seen.peak.nan_to_num(0, 0), abs(gain))
        if self._own is not None:
            self._own.add_sample(self._sizes(noisy).nan_to_num_(0, 0).div_(abs(gain)))
        if gain != 1:
            self._undetermined = self._undetermined or Undetermined(self.exact)
            self._undetermined.add_sample(noisy, is_second=gain < 0)
        pooled = []
        for known, new, least in (
            (self._sampled.rms, seen.rms, self._least.rms),
            (self._sampled.peak, seen.peak, self._least.peak),
        ):
            torch.maximum(known, new.nan_to_num_(0, 0).div_(abs(gain)), out=known)
            pooled.append(known.maximum(noise_floor(known, least)))
        self._noise = self._pooled = Tiles(*pooled)

    def judge_allowing_for_chaos(self, actual: torch.Tensor) -> Verdict:
        """After the last sample.

        An undetermined element need only be finite. Where noise strays, the worst few tiles get
        the largest of it.
        """
        assert self._undetermined is not None
        self._excused = self._undetermined.marks()
        noise, errors = self._pooled, self.errors_of(actual)
        count = self._strays.permitted(noise_floor(self._sampled.peak, self._least.peak))
        worst = (errors.peak / noise.peak).maximum(errors.rms / noise.rms).topk(count).indices
        self._noise = Tiles(
            *(one.index_fill(0, worst, one.max()) for one in (noise.rms, noise.peak))
        )
        return self.judge(errors)

    def errors_of(self, actual: torch.Tensor) -> Errors:
        tiles = self._tiles(actual)
        rms, peak = (one.nan_to_num_(math.inf, math.inf) for one in (tiles.rms, tiles.peak))
        return Errors(rms, peak, None if self._own is None else self._each_error(actual))

    def judge(self, errors: Errors) -> Verdict:
        ratios = (errors.rms / self._noise.rms).clamp_(max=HOPELESS)
        figures = (errors.peak / self._noise.peak).max(), ratios.square().mean(), ratios.median()
        peak, mean_square, typical = torch.stack(figures).tolist()
        limit = 1 + (ELEMENT_LIMIT - 1) / math.sqrt(len(self.exact))
        share = min(peak / ELEMENT_LIMIT, HOPELESS) if math.isfinite(peak) else math.inf
        own = 0 if self._own is None or errors.each is None else self._own.share_of(errors.each)
        return Verdict(share, math.sqrt(mean_square), limit, typical, len(ratios), own)

    def is_wrong(self, actual: torch.Tensor, start: int, stop: int) -> torch.Tensor:
        """For each element in that range, which starts at a tile."""
        difference = self._difference(actual, slice(start, stop)).abs_()
        return ~(difference <= self._tolerances(actual, start, start + len(difference)))

    def worst(self, actual: torch.Tensor, errors: Tiles) -> int:
        start = TILE * int((errors.peak / self._noise.peak).argmax())
        tile = slice(start, start + TILE)
        return start + int(self._difference(actual, tile).abs_().argmax())

    def tolerance_at(self, actual: torch.Tensor, index: int) -> float:
        return float(self._tolerances(actual, index // TILE * TILE, index + 1)[-1])

    def _tolerances(self, actual: torch.Tensor, start: int, stop: int) -> torch.Tensor:
        """An element's own noise counts only in a result that has too many elements off."""
        noise = self._noise.peak[start // TILE : -(-stop // TILE)].repeat_interleave(TILE)
        tolerances = noise[: stop - start].mul_(ELEMENT_LIMIT)
        if self._own is None or self._own.share_of(self._each_error(actual)) <= 1:
            return tolerances
        return tolerances.minimum(self._own.tolerances[start:stop])

    def _each_error(self, actual: torch.Tensor) -> torch.Tensor:
        return self._sizes(actual).nan_to_num_(math.inf, math.inf)

    def _sizes(self, values: torch.Tensor | None) -> torch.Tensor:
        return self._difference(values, slice(None)).abs()

    def _difference(self, values: torch.Tensor | None, span: slice) -> torch.Tensor:
        exact = self.exact[span]
        if values is None:
            return exact if self._is_finite else exact.nan_to_num(0, 0, 0)
        values = values[span]
        difference = values - exact
        if self._excused is not None:
            difference.masked_fill_(self._excused[span] & values.isfinite(), 0)
        return difference if self._is_finite else difference.masked_fill_(values == exact, 0)

    def _tiles(self, values: torch.Tensor | None) -> Tiles:
        """Of their differences from the exact ones, or without them of those themselves."""
        rms, peak = [], []
        for start in range(0, len(self.exact), CHUNK):
            sizes = self._difference(values, slice(start, start + CHUNK))
            whole = len(sizes) // TILE * TILE
            for rows in (sizes[:whole].view(-1, TILE), sizes[whole:][None]):
                if rows.numel():
                    rms.append(torch.linalg.vector_norm(rows, dim=1) / math.sqrt(rows.shape[1]))
                    peak.append(torch.linalg.vector_norm(rows, math.inf, dim=1))
        return Tiles(torch.cat(rms), torch.cat(peak))


class IntegerOutput:
    """An element must be exact, or where the noise changes it, between the values that it takes."""

    def __init__(self, exact: torch.Tensor) -> None:
        self.exact = self._low = self._high = exact.view(torch.uint8) if _is_bool(exact) else exact

    def add_sample(self, noisy: torch.Tensor, gain: int) -> None:
        self._low, self._high = self._low.minimum(noisy), self._high.maximum(noisy)

    def judge_allowing_for_chaos(self, actual: torch.Tensor) -> Verdict:
        """A wrong integer has no size that noise could excuse."""
        return self.judge(actual)

    def errors_of(self, actual: torch.Tensor) -> torch.Tensor:
        return actual

    def judge(self, actual: torch.Tensor) -> Verdict:
        wrong = int(self.is_wrong(actual, 0, len(actual)).count_nonzero())
        is_widespread = wrong > 16 + len(actual) // 100
        return Verdict(HOPELESS * bool(wrong), 0, 1, HOPELESS * is_widespread, len(actual))

    def is_wrong(self, actual: torch.Tensor, start: int, stop: int) -> torch.Tensor:
        values = actual[start:stop].view(self.exact.dtype)
        return (values < self._low[start:stop]) | (values > self._high[start:stop])

    def tolerance_at(self, actual: torch.Tensor, index: int) -> float:
        return 0


Output = RealOutput | IntegerOutput


def output_for(exact: torch.Tensor, dtype: torch.dtype) -> Output:
    return RealOutput(exact, dtype) if dtype.is_floating_point else IntegerOutput(exact)


def admits_zeros(output: Output) -> bool:
    """Whether zeros pass under the tolerance that it has come to."""
    zeros = output.exact.new_zeros(1).expand_as(output.exact)
    if output.is_wrong(zeros, 0, 64 * TILE).any():  # This spares a pass over a large output.
        return False
    errors: Any = output.errors_of(zeros)
    return output.judge(errors).share <= 1


def describe_mismatch(output: Output, actual: torch.Tensor) -> dict[str, Any]:
    """A Mismatch without the output's name, whose index counts all elements. There must be one."""
    index, wrong = None, 0
    for start in range(0, len(actual), CHUNK):
        marks = output.is_wrong(actual, start, start + CHUNK)
        wrong += int(marks.count_nonzero())
        if index is None and wrong:
            index = start + int(marks.view(torch.uint8).argmax())
    mismatch: dict[str, Any] = {"kind": "KIND_ELEMENT"}
    if index is None:
        assert isinstance(output, RealOutput)
        errors = output.errors_of(actual)
        index, verdict = output.worst(actual, errors), output.judge(errors)
        mismatch.update(
            kind="KIND_OUTPUT_ERROR", rms_error=verdict.rms_error, rms_limit=verdict.rms_limit
        )
    expected = float(output.exact[index])
    return mismatch | {
        "index": [index],
        # JSON has no other way to write an infinity.
        "expected": expected if math.isfinite(expected) else "-" * (expected < 0) + "Infinity",
        "tolerance": output.tolerance_at(actual, index),
        "wrong_elements": wrong,
        "checked_elements": len(actual),
    }


def _is_bool(values: torch.Tensor) -> bool:
    return values.dtype == torch.bool
