from proflens.recording.owners_kernel import Owners as Owners
