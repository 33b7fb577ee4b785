"""The field numbers of profile.proto. Texts are indices into the profile's table of strings."""


class Profile:
    SAMPLE_TYPE, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING = range(1, 7)
    DROP_FRAMES, KEEP_FRAMES, TIME, DURATION, PERIOD_TYPE, PERIOD = range(7, 13)
    COMMENT, DEFAULT_SAMPLE_TYPE, DOC_URL = range(13, 16)
    MERGED = 200
    """Our own, as is that of a sample."""


class ValueType:
    TYPE, UNIT = range(1, 3)


class Sample:
    LOCATION_ID, VALUE, LABEL = range(1, 4)
    MERGED = 200


class Label:
    KEY, TEXT, NUMBER, UNIT = range(1, 5)


class Mapping:
    ID, START, LIMIT, OFFSET, FILE, BUILD_ID, HAS_FUNCTIONS = range(1, 8)
    HAS_FILES, HAS_LINES, HAS_INLINE_FRAMES = range(8, 11)


class Location:
    ID, MAPPING_ID, ADDRESS, LINE = range(1, 5)


class Line:
    FUNCTION_ID, LINE, COLUMN = range(1, 4)


class Function:
    ID, NAME, SYSTEM_NAME, FILE, START_LINE = range(1, 6)
