from proflens.recording.journal_kernel import Journal as Journal
from proflens.recording.journal_kernel import Recorder as Recorder
