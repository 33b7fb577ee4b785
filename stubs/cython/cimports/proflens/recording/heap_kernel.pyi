from proflens.recording.heap_kernel import HeapRecorder as HeapRecorder

DEEPEST: int
