"""The copy calls. They read an instruction's fields off the layouts of their tensors, as TLA does."""

# mypy: ignore-errors
from typing import NamedTuple

from ascend_sim.arch.a2.legacy.base import Issuer, illegal, misaligned, require_field, require_same_type
from ascend_sim.arch.a2.legacy.copies import BiasCopy, BurstCopy, Nd2Nz, Padding
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.requests import Rows
from ascend_sim.layout.layout import Format, ceil_div, round_up
from ascend_sim.layout.tensor import Tensor

_FRACTAL_FORMATS = (Format.ZN, Format.NZ)


class DataCopyParams(NamedTuple):
    """Bursts as Ascend C gives them; a gap runs from the end of one to the start of the next.

    For `data_copy` all three sizes count 32 B blocks. For `data_copy_pad` the length and the gap in
    GM count bytes.
    """

    block_count: int
    block_len: int
    src_gap: int = 0
    dst_gap: int = 0


class CopyOps(Issuer):
    def data_copy(self, dst: Tensor, src: Tensor, count: int | DataCopyParams | None = None) -> None:
        """Copy in whole 32 B blocks. From a plain GM matrix to a zN or nZ tile in L1 this is ND2NZ.

        Without `count`, the extent is that of the tensor in GM, or else of `src`.
        """
        self._require_reachable(dst, src)
        if dst.space is Space.BT and src.space is Space.L1:
            self._issue_old(BiasCopy(dst, src, count if isinstance(count, int) else src.size))
            return
        require_same_type("data_copy", dst, src)
        if isinstance(count, DataCopyParams):
            bursts, length, src_gap, dst_gap = count
            rows = Rows(bursts, length * BLOCK_BYTES, (length + src_gap) * BLOCK_BYTES)
            self._copy_blocks(dst, src, rows, (length + dst_gap) * BLOCK_BYTES)
        elif count is None and dst.layout.format in _FRACTAL_FORMATS:
            self._copy_fractals(dst, src)
        else:
            self._copy_blocks(dst, src, *_matching_rows(dst, src, count))

    def data_copy_pad(
        self,
        dst: Tensor,
        src: Tensor,
        count: int | DataCopyParams | None = None,
        *,
        left: int = 0,
        right: int = 0,
        value: float | None = None,
    ) -> None:
        """Copy rows of any length between GM and UB, where each starts on a 32 B boundary.

        Inbound rows get `left` and `right` elements of padding and are filled up to a whole block,
        with `value`, or else with their first element. Outbound rows are exact.
        """
        self._require_reachable(dst, src)
        if {dst.space, src.space} != {Space.GM, Space.UB}:
            raise illegal(f"data_copy_pad runs between GM and UB, not from {src.space} to {dst.space}")
        require_same_type("data_copy_pad", dst, src)
        pad = Padding(left, right, value, src.dtype) if src.space is Space.GM else None
        if isinstance(count, DataCopyParams):
            bursts, length, src_gap, dst_gap = count
            if pad:
                pitches = (length + src_gap, pad.filled(length) + dst_gap * BLOCK_BYTES)
            else:
                pitches = (round_up(length, BLOCK_BYTES) + src_gap * BLOCK_BYTES, length + dst_gap)
            rows, dst_pitch = Rows(bursts, length, pitches[0]), pitches[1]
        else:
            rows, dst_pitch = _matching_rows(dst, src, count)
            if pad and len(dst.shape) == 1:
                dst_pitch = pad.filled(rows.length)
        require_field("blockCount", rows.count, 4095)
        require_field("blockLen in bytes", rows.length, 2**21 - 1)
        if rows.length % src.dtype.itemsize:
            raise illegal(f"blockLen is {rows.length} bytes, which is not a whole number of elements")
        if rows.count > 1:
            ub_pitch = dst_pitch if pad else rows.pitch
            if ub_pitch % BLOCK_BYTES:
                raise misaligned(Space.UB, (dst if pad else src).address + ub_pitch, BLOCK_BYTES)
            require_field("srcGap", rows.pitch - rows.length, 2**32 - 1)
            require_field("dstGap", dst_pitch - (pad.filled(rows.length) if pad else rows.length), 2**32 - 1)
        if rows.count and rows.length:
            needs_filling = pad and pad.filled(rows.length) > rows.length
            self._issue_old(
                BurstCopy(dst, src, rows, dst_pitch, self._atomic, pad if needs_filling else None)
            )

    def _copy_blocks(self, dst: Tensor, src: Tensor, rows: Rows, dst_pitch: int) -> None:
        count, length, src_pitch = rows
        if length % BLOCK_BYTES:
            raise KernelError(
                "alignment",
                f"data_copy is asked for {length} bytes{' a row' * (count > 1)} but would move "
                f"{length // BLOCK_BYTES * BLOCK_BYTES}, as it rounds down to 32 B",
                "use data_copy_pad",
            )
        require_field("blockCount", count, 4095)
        require_field("blockLen", length // BLOCK_BYTES, 65535)
        for side, pitch in (("src", src_pitch), ("dst", dst_pitch)) if count > 1 else ():
            if pitch % BLOCK_BYTES:
                problem = f"the {side} rows are {pitch} bytes apart, and data_copy counts gaps in 32 B"
                raise KernelError("alignment", problem, "use data_copy_pad")
            require_field(f"{side}Gap", (pitch - length) // BLOCK_BYTES, 65535, remedy="use data_copy_pad")
        if count and length:
            self._issue_old(BurstCopy(dst, src, rows, dst_pitch, self._atomic))

    def _copy_fractals(self, dst: Tensor, src: Tensor) -> None:
        source, target = src.layout.format, dst.layout.format
        is_fractal = source in _FRACTAL_FORMATS
        if source.by_columns != target.by_columns or len(src.shape) != 2 or source in (Format.ZZ, Format.L0C):
            raise illegal(f"no copy turns a {source} tensor into {target}", "row goes to zN, and col to nZ")
        if not is_fractal and (src.space, dst.space) != (Space.GM, Space.L1):
            raise illegal(f"ND2NZ runs from GM to L1, not from {src.space} to {dst.space}")
        if not src.size:
            return
        if not is_fractal:
            self._issue_old(Nd2Nz(dst, src, rows_of(src), strip_bytes(dst)))
            return
        lines, length = src.shape[::-1] if source.by_columns else src.shape
        strips = ceil_div(length * src.dtype.itemsize, BLOCK_BYTES)
        self._copy_blocks(dst, src, Rows(strips, lines * BLOCK_BYTES, strip_bytes(src)), strip_bytes(dst))


def strip_bytes(tile: Tensor) -> int:
    """How far apart a fractal tile's strips lie. A strip is one fractal wide and runs the other way."""
    along_rows = tile.layout.format in (Format.NZ, Format.ZZ)
    return tile.layout.stride[0 if along_rows else 1][1] * tile.dtype.itemsize


def rows_of(tensor: Tensor) -> Rows:
    """A plain tensor, or a part of one padding block, as runs of bytes."""
    layout, width = tensor.layout, tensor.dtype.itemsize
    shape, stride = layout.origin, layout.stride
    if layout.format in (Format.PADDING_ROW, Format.PADDING_COL):
        corner = tensor.coord or (0, 0)
        if any(
            at % block[0] + n > block[0] for at, n, block in zip(corner, shape, layout.shape, strict=True)
        ):
            raise illegal(f"one copy cannot span several blocks of a {layout.format} tensor")
        stride = tuple(step[0] for step in stride)
    elif layout.is_nested or len(shape) > 2:
        raise illegal(
            f"a copy takes a vector or a plain matrix here, not {tensor!r}", "index it, or use with_layout"
        )
    if len(shape) == 1:
        whole = stride[0] == 1 or shape[0] == 1
        return (
            Rows(1, shape[0] * width, shape[0] * width) if whole else Rows(shape[0], width, stride[0] * width)
        )
    across, along = (1, 0) if layout.format.by_columns else (0, 1)
    if stride[along] != 1:
        raise illegal(f"a copy needs contiguous rows, and the layout is {layout}")
    return Rows(shape[across], shape[along] * width, stride[across] * width)


def _matching_rows(dst: Tensor, src: Tensor, count: int | None) -> tuple[Rows, int]:
    """The source's rows and the destination's pitch. A vector takes rows at the next 32 B boundary."""
    if count is not None:
        require_field("the element count", count, 2**31)
        return Rows(1, count * src.dtype.itemsize, 0), 0
    leader, follower = (dst, src) if dst.space is Space.GM else (src, dst)
    rows = rows_of(leader)
    if len(follower.shape) == 1 and follower.layout.stride == (1,):
        pitch = round_up(rows.length, BLOCK_BYTES)
    else:
        pitch = rows_of(follower).pitch
    if rows.pitch == pitch == rows.length and not rows.length % BLOCK_BYTES and rows.count > 4095:
        return Rows(1, rows.count * rows.length, 0), 0
    return (rows, pitch) if leader is src else (Rows(rows.count, rows.length, pitch), rows.pitch)
