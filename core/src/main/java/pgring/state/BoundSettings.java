package pgring.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import org.agrona.AsciiSequenceView;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.SettingNames;
import pgring.sql.Verdict;
import pgring.startup.LoginRequest;
import pgring.statements.RequestLayout;
import pgring.wire.Frame;
import pgring.wire.MessageReader;

/** Judges a set_config call whose arguments arrive in a Bind. */
public final class BoundSettings {
    private static final int MAX_NAME_BYTES = 1024;

    private BoundSettings() {}

    /** Returns the call's effects, and has the client remember a custom name that it sets for the session. The last two are scratch. */
    static long judge(
            Verdict.BoundSetting call,
            Frame bind,
            int formatsOffset,
            ClientState client,
            MessageReader reader,
            AsciiSequenceView view) {
        if (!bind.isWhole()) {
            return SettingNames.effectsOfUnknown(call.localParameter() == Verdict.BoundSetting.ALWAYS_LOCAL);
        }
        boolean local = isLocal(call, bind, formatsOffset, reader);
        String name = call.name();
        if (name == null) {
            int nameBytes = seek(bind, formatsOffset, call.nameParameter(), reader);
            if (nameBytes < 0 || nameBytes > MAX_NAME_BYTES) {
                return SettingNames.effectsOfUnknown(local);
            }
            if (local) {
                return SettingNames.effectsOf(view.wrap(bind.buffer(), reader.skip(nameBytes), nameBytes), true);
            }
            name = LoginRequest.lowerCase(new String(reader.bytes(nameBytes), ISO_8859_1));
        }
        if (name.indexOf('.') < 0) {
            return SettingNames.effectsOf(name, local) | (local ? 0 : Effect.SETTINGS);
        }
        return local ? 0 : Effect.SETTINGS | (client.noteCustomSetting(name) ? 0 : Effect.UNNAMED_SETTING);
    }

    /** The names that the text may reset with these parameters. */
    public static List<String> resetsOf(Verdict verdict, Frame bind, int formatsOffset, MessageReader reader) {
        List<String> names = List.of();
        for (int i = 0; i < verdict.resets().size(); i++) {
            Verdict.PossibleReset reset = verdict.resets().get(i);
            if (reset.valueParameter() == 0 || isNull(reset.valueParameter(), bind, formatsOffset, reader)) {
                // As a rule none applies, and then nothing is allocated.
                names = names.isEmpty() ? new ArrayList<>() : names;
                addReset(names, reset, verdict, bind, formatsOffset, reader);
            }
        }
        return names;
    }

    /** Whether this Bind may make one of the text's calls set one of these names. */
    static boolean maySetAny(List<String> names, Verdict verdict, Frame bind) {
        for (int i = 0; i < verdict.boundSettings().size(); i++) {
            Verdict.BoundSetting call = verdict.boundSettings().get(i);
            String name = call.name() != null || !bind.isWhole()
                    ? call.name()
                    : nameOf(call, bind, RequestLayout.formatsOffset(bind), new MessageReader());
            if (name == null || names.contains(name)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a Bind that is wholly at hand gives any parameter no value. */
    public static boolean hasNull(Frame bind, int formatsOffset, MessageReader reader) {
        for (int left = countValues(bind, formatsOffset, reader); left > 0; left--) {
            int length = reader.int32();
            if (length < 0) {
                return true;
            }
            reader.skip(length);
        }
        return false;
    }

    /** A Bind that gives the NULL may also give the call its name, or make it local. */
    private static void addReset(
            List<String> names,
            Verdict.PossibleReset reset,
            Verdict verdict,
            Frame bind,
            int formatsOffset,
            MessageReader reader) {
        String name = Verdict.PossibleReset.settingOf(reset.name());
        boolean isKnown = !name.equals(Verdict.PossibleReset.ANY);
        List<Verdict.BoundSetting> calls = verdict.boundSettings().stream()
                .filter(call -> isKnown ? name.equals(call.name()) : call.name() == null)
                .toList();
        if (reset.valueParameter() == 0 || calls.isEmpty() || (!isKnown && verdict.has(Effect.UNNAMED_SETTING))) {
            names.add(reset.name());
            return;
        }
        for (Verdict.BoundSetting call : calls) {
            String bound = requireNonNullElse(nameOf(call, bind, formatsOffset, reader), name);
            names.add(isLocal(call, bind, formatsOffset, reader) ? Verdict.PossibleReset.local(bound) : bound);
        }
    }

    /** For a Bind that is wholly at hand. */
    private static boolean isLocal(Verdict.BoundSetting call, Frame bind, int formatsOffset, MessageReader reader) {
        return call.localParameter() == Verdict.BoundSetting.ALWAYS_LOCAL
                || (call.localParameter() > 0
                        && isTrue(seek(bind, formatsOffset, call.localParameter(), reader), reader));
    }

    /** The name that a Bind which is wholly at hand gives to the call, if it gives one. */
    private static @Nullable String nameOf(
            Verdict.BoundSetting call, Frame bind, int formatsOffset, MessageReader reader) {
        int nameBytes = seek(bind, formatsOffset, call.nameParameter(), reader);
        return nameBytes < 0 || nameBytes > MAX_NAME_BYTES
                ? null
                : LoginRequest.lowerCase(new String(reader.bytes(nameBytes), ISO_8859_1));
    }

    /** Whether a Bind that is wholly at hand gives this parameter no value. */
    private static boolean isNull(int parameter, Frame bind, int formatsOffset, MessageReader reader) {
        return bind.isWhole() && seek(bind, formatsOffset, parameter, reader) < 0;
    }

    /** Leaves the reader at a parameter's value and returns its length, or -1 if it is null or missing. */
    private static int seek(Frame bind, int formatsOffset, int parameter, MessageReader reader) {
        if (parameter > countValues(bind, formatsOffset, reader) || parameter < 1) {
            return -1;
        }
        for (int i = 1; i < parameter; i++) {
            reader.skip(Math.max(0, reader.int32()));
        }
        return reader.int32();
    }

    /** Leaves the reader at the first. */
    static int countValues(Frame bind, int formatsOffset, MessageReader reader) {
        reader.wrap(bind.buffer(), formatsOffset, bind.end() - formatsOffset);
        reader.skip(2 * reader.int16());
        return reader.int16();
    }

    /** The first byte settles it in text and in binary. A spelling that it misses only costs a read-back. */
    private static boolean isTrue(int length, MessageReader reader) {
        byte first = length > 0 ? reader.int8() : 0;
        return first == 1 || first == 't' || first == 'T' || first == '1';
    }
}
