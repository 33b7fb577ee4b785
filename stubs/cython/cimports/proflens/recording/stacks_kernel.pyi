from proflens.recording.stacks_kernel import Walker as Walker

TORN: int
WINDOW: int
