from proflens.recording.output_kernel import Output as Output

WRITTEN: int
FULL: int
FAILED: int
