"""token_hook.py LIBPQ CONNINFO TOKEN: logs in with libpq 18, whose hook supplies the token, and prints the outcome."""

import ctypes
import sys

OAUTH_BEARER_TOKEN = 1
CONNECTION_OK = 0


class Request(ctypes.Structure):
    """PGoauthBearerRequest."""

    _fields_ = [
        ("openid_configuration", ctypes.c_char_p),
        ("scope", ctypes.c_char_p),
        ("run_async", ctypes.c_void_p),
        ("cleanup", ctypes.c_void_p),
        ("token", ctypes.c_char_p),
        ("user", ctypes.c_void_p),
    ]


libpq = ctypes.CDLL(sys.argv[1])
token = sys.argv[3].encode()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(Request))
def supply_token(kind, _connection, request):
    if kind != OAUTH_BEARER_TOKEN:
        return 0
    print(f"asked for {request[0].scope.decode()} at {request[0].openid_configuration.decode()}")
    request[0].token = token
    return 1


libpq.PQconnectdb.restype = libpq.PQexec.restype = ctypes.c_void_p
libpq.PQerrorMessage.restype = libpq.PQgetvalue.restype = ctypes.c_char_p
libpq.PQsetAuthDataHook(supply_token)
connection = ctypes.c_void_p(libpq.PQconnectdb(sys.argv[2].encode()))
if libpq.PQstatus(connection) == CONNECTION_OK:
    result = ctypes.c_void_p(libpq.PQexec(connection, b"select current_user"))
    print(libpq.PQgetvalue(result, 0, 0).decode())
else:
    print(libpq.PQerrorMessage(connection).decode())
libpq.PQfinish(connection)
