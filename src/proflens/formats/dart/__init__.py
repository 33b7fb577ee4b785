"""The size reports of Dart's ahead-of-time compiler and of Flutter."""
