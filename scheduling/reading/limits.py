"""How much the reader takes. A dump of 5,000 nodes and 150,000 pods is about 1 GB of JSON."""

MIB = 1 << 20

FILE_SIZE = 4096 * MIB
OBJECT_SIZE = 32 * MIB
OBJECT_VALUES = 1_000_000
OBJECTS = 1_000_000
DEPTH = 100
FAULTS = 200
DIGITS = 2000  # of a number in JSON

# Every replica or new node gets a copy of these.
NAME_LENGTH = 253
LABELS = 1000
TAINTS = 100
ZONES = 100

# Aliases may stand for this many values, and for ALIAS_RATIO more per value written out.
ALIAS_VALUES = 1_000_000
ALIAS_RATIO = 20

# Checked once GZIP_GRACE bytes are unpacked. The format's ceiling is about 1,030.
GZIP_RATIO = 250
GZIP_GRACE = 2 * MIB

# Past this point in a file an object keeps its own line, but not those of its fields.
FIELD_LINES_SIZE = 4 * MIB
