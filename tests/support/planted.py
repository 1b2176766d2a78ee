"""Made-up secrets, put together at run time so that no scanner takes the tests for a leak."""

import base64
import random

RUN = "Zq7" + "Lm2Xv9Rt4Bn8Kc3Wd6Hy1Jp5Fs0Ga7Ue2"
HEX = "9f3a" + "7c1e5b8d2046af93c7e15b8d2046"
PASSWORD = "hunter" + "2x"
GITHUB = "ghp" + "_" + RUN


def private_key(kind="RSA ", end="\n"):
    """The key, and the lines of its body."""
    body = base64.encodebytes(random.Random(1).randbytes(290)).decode().split()
    return end.join([f"-----BEGIN {kind}PRIVATE" + " KEY-----", *body, f"-----END {kind}PRIVATE" + " KEY-----"]), body
