# Makes the shipped `thermal-only` weights: `fusion` without its RGB encoder, trained further.
extends: rgb-only
network: {fusion: thermal-only}
