from proflens.model.names_kernel import NameTable as NameTable
