from proflens.model.stack_kernel import StackBuilder as StackBuilder
