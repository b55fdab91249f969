"""Four bands at once. numba does not turn four like sums into one vector instruction itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_FOUR = ir.VectorType(ir.FloatType(), 4)
_LANE = ir.IntType(32)


@intrinsic
def bilinear(_: Any, texels: Any, first: Any, row_length: Any, right: Any, below: Any) -> Any:
    """Between four texels of a contiguous float32 picture of four bands, from texel `first`."""
    single = types.float32
    signature = types.UniTuple(single, 4)(texels, types.intp, types.intp, single, single)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, index, step, across, down = arguments
        start = context.make_array(texels)(context, builder, array).data
        upper = builder.gep(builder.bitcast(start, _FOUR.as_pointer()), [index])

        def mixed(a: Any, b: Any, share: Any) -> Any:
            shares = builder.insert_element(_FOUR(None), share, _LANE(0))
            shares = builder.shuffle_vector(shares, shares, ir.VectorType(_LANE, 4)(None))
            return builder.fadd(a, builder.fmul(builder.fsub(b, a), shares))

        def along(left: Any) -> Any:
            pair = (builder.load(builder.gep(left, [_LANE(n)]), align=4) for n in (0, 1))
            return mixed(next(pair), next(pair), across)

        bands = mixed(along(upper), along(builder.gep(upper, [step])), down)
        lanes = [builder.extract_element(bands, _LANE(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return signature, generate
