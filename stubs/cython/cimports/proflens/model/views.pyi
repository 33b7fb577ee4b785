from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

U8s: TypeAlias = NDArray[np.uint8]
U16s: TypeAlias = NDArray[np.uint16]
U32s: TypeAlias = NDArray[np.uint32]
U64s: TypeAlias = NDArray[np.uint64]
I32s: TypeAlias = NDArray[np.int32]
I64s: TypeAlias = NDArray[np.int64]
I64Grid: TypeAlias = NDArray[np.int64]

InBytes: TypeAlias = NDArray[np.uint8] | bytes
InU32s: TypeAlias = NDArray[np.uint32]
InI32s: TypeAlias = NDArray[np.int32]
InI64s: TypeAlias = NDArray[np.int64]
InCounts: TypeAlias = NDArray[np.signedinteger[Any]]
OutCounts: TypeAlias = NDArray[np.signedinteger[Any]]
