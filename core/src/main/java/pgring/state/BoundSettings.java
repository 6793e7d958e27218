package pgring.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.SettingNames;
import pgring.sql.Verdict;
import pgring.startup.LoginRequest;
import pgring.wire.Frame;
import pgring.wire.MessageReader;

/** Judges a set_config call whose arguments arrive in a Bind. */
final class BoundSettings {
    private static final int MAX_NAME_BYTES = 1024;

    private BoundSettings() {}

    /** Returns the call's effects, and has the client remember a custom name that it sets for the session. */
    static int judge(
            Verdict.BoundSetting call, Frame bind, int formatsOffset, ClientState client, MessageReader reader) {
        if (!bind.isWhole()) {
            return call.localParameter() == Verdict.BoundSetting.ALWAYS_LOCAL
                    ? Effect.LOCAL_PARSE_SETTINGS
                    : Effect.SETTINGS | Effect.UNNAMED_SETTING;
        }
        boolean local = isLocal(call, bind, formatsOffset, reader);
        String name = call.name();
        if (name == null) {
            int nameBytes = seek(bind, formatsOffset, call.nameParameter(), reader);
            if (nameBytes < 0 || nameBytes > MAX_NAME_BYTES) {
                return local ? Effect.LOCAL_PARSE_SETTINGS : Effect.SETTINGS | Effect.UNNAMED_SETTING;
            }
            if (local) {
                return SettingNames.affectsParsing(bind.buffer(), reader.skip(nameBytes), nameBytes)
                        ? Effect.LOCAL_PARSE_SETTINGS
                        : 0;
            }
            name = LoginRequest.lowerCase(new String(reader.bytes(nameBytes), ISO_8859_1));
        }
        if (local) {
            return SettingNames.affectsParsing(name) ? Effect.LOCAL_PARSE_SETTINGS : 0;
        }
        return name.indexOf('.') < 0 || client.noteCustomSetting(name)
                ? Effect.SETTINGS
                : Effect.SETTINGS | Effect.UNNAMED_SETTING;
    }

    /** For a Bind that is wholly at hand. */
    static boolean isLocal(Verdict.BoundSetting call, Frame bind, int formatsOffset, MessageReader reader) {
        return call.localParameter() == Verdict.BoundSetting.ALWAYS_LOCAL
                || (call.localParameter() > 0
                        && isTrue(seek(bind, formatsOffset, call.localParameter(), reader), reader));
    }

    /** The name that a Bind which is wholly at hand gives to the call, if it gives one. */
    static @Nullable String nameOf(Verdict.BoundSetting call, Frame bind, int formatsOffset, MessageReader reader) {
        int nameBytes = seek(bind, formatsOffset, call.nameParameter(), reader);
        return nameBytes < 0 || nameBytes > MAX_NAME_BYTES
                ? null
                : LoginRequest.lowerCase(new String(reader.bytes(nameBytes), ISO_8859_1));
    }

    /** Whether a Bind that is wholly at hand gives this parameter no value. */
    static boolean isNull(int parameter, Frame bind, int formatsOffset, MessageReader reader) {
        return bind.isWhole() && seek(bind, formatsOffset, parameter, reader) < 0;
    }

    /** Leaves the reader at a parameter's value and returns its length, or -1 if it is null or missing. */
    private static int seek(Frame bind, int formatsOffset, int parameter, MessageReader reader) {
        reader.wrap(bind.buffer(), formatsOffset, bind.end() - formatsOffset);
        reader.skip(2 * reader.int16());
        if (parameter < 1 || parameter > reader.int16()) {
            return -1;
        }
        for (int i = 1; i < parameter; i++) {
            reader.skip(Math.max(0, reader.int32()));
        }
        return reader.int32();
    }

    /** The first byte settles it in text and in binary. A spelling that it misses only costs a read-back. */
    private static boolean isTrue(int length, MessageReader reader) {
        byte first = length > 0 ? reader.int8() : 0;
        return first == 1 || first == 't' || first == 'T' || first == '1';
    }
}
