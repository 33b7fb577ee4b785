from proflens.recording.labels_kernel import Labels as Labels
