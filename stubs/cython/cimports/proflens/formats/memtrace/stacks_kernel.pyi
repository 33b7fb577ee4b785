from proflens.formats.memtrace.stacks_kernel import StackDecoder as StackDecoder
