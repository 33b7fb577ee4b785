from proflens.recording.ticker_kernel import Ticker as Ticker
