package pgring.sql;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Tells what a SQL text may do to its session, in one pass over chunks of any size and in bounded memory. Reusable, and
 * owned by one thread at a time. A verdict without names allocates nothing.
 *
 * <p>It errs towards reporting an effect. A text that it cannot follow is given every effect that pins a client: more
 * than 1,024 names, a dollar-quote tag over 63 bytes, Unicode escapes in an identifier, a DO in a language other than
 * PL/pgSQL, or strings nested more than six deep inside a DO.
 */
public final class SqlScanner {
    /** {@link #normalText} is cut after so many bytes. */
    public static final int MAX_NORMAL_BYTES = NormalText.SHOWN_BYTES;

    private final Findings findings = new Findings();
    private final NormalText normal = new NormalText();
    private final Lexer lexer = new Lexer(findings, 0, normal);
    private long fingerprint;
    private boolean trailByteNext;

    /** Starts a text, forgetting any unfinished one. The verdict includes what its names reach. */
    public void begin(boolean standardConformingStrings, ClientEncoding encoding, Reach reach) {
        findings.reset();
        findings.reach = reach;
        findings.readsNestedStrings = true;
        findings.findsSavepoints = false;
        findings.findsEveryReset = false;
        findings.standardStrings = standardConformingStrings;
        findings.encoding = encoding;
        trailByteNext = false;
        normal.begin();
        lexer.begin();
    }

    /** After {@link #begin}: the verdict's commands include those about savepoints, which allocates. */
    public void findSavepoints() {
        findings.findsSavepoints = true;
    }

    /** After {@link #begin}: the verdict's resets include those in the routines that it defines, and a local one of a custom setting by a bound NULL. */
    public void findEveryReset() {
        findings.findsEveryReset = true;
    }

    /** Takes the next bytes of the text, which may end with its NUL. */
    public void scan(DirectBuffer buffer, int offset, int length) {
        if (findings.encoding.hidesAscii()) {
            scanDoubleBytes(buffer, offset, offset + length);
        } else {
            lexer.accept(buffer, offset, offset + length);
        }
    }

    /** How many statements have ended so far, not counting empty ones. */
    public int statements() {
        return lexer.statementsEnded();
    }

    /** The effects of the words so far. Of what their names reach, only {@link Effect#OWN_PLANS} counts. */
    public long effectsSoFar() {
        return findings.effects() | (findings.reachedSoFar() & Effect.OWN_PLANS);
    }

    /** Whether the text would be cut into other tokens under the other value of standard_conforming_strings. */
    public boolean dependsOnStringSyntax() {
        return findings.dependsOnStringSyntax;
    }

    /** Ends the text. */
    public Verdict finish() {
        lexer.finish();
        fingerprint = normal.finish();
        return findings.verdict();
    }

    /** After {@link #finish}: a hash of {@link #normalText}, never 0. Texts can be made to collide. */
    public long fingerprint() {
        return fingerprint;
    }

    /** After {@link #finish}: the start of the text, without its constants, comments and repeated list elements. */
    public String normalText() {
        return normal.toString();
    }

    /** After {@link #finish}: the sampled span that a comment names. */
    public @Nullable TraceParent traceParent() {
        return normal.traces.sampledParent();
    }

    /**
     * After {@link #finish}: overwrites the trace context in the comments with zeros, in a copy of a text that was scanned in
     * one piece from this index. A text with a backslash stays as it is, since a setting decides where its strings end.
     */
    public void blankTraceContext(byte[] copy, int textIndex, int textBytes) {
        boolean certain = normal.traces.found() && !findings.encoding.hidesAscii();
        for (int i = 0; certain && i < textBytes; i++) {
            certain = copy[i] != '\\';
        }
        if (certain) {
            normal.traces.blank(copy, textIndex);
        }
    }

    /** Judges the whole body of a routine, or an expression. Its strings count only if it may run one. */
    public Verdict scanRoutine(DirectBuffer body, Reach reach, @Nullable Vocabulary vocabulary) {
        findings.vocabulary = vocabulary;
        Lexer nested = new Lexer(findings, 1);
        scanNested(nested, body, reach, false);
        if (findings.runsStrings) {
            scanNested(nested, body, reach, true);
            findings.add(Effect.OPAQUE);
        }
        findings.vocabulary = null;
        return findings.verdict();
    }

    private void scanNested(Lexer nested, DirectBuffer body, Reach reach, boolean withStrings) {
        begin(true, ClientEncoding.UTF8, reach);
        findings.readsNestedStrings = withStrings;
        findings.evaluates = true;
        nested.begin();
        nested.accept(body, 0, body.capacity());
        nested.finish();
    }

    private void scanDoubleBytes(DirectBuffer buffer, int from, int to) {
        for (int i = from; i < to; i++) {
            int b = buffer.getByte(i) & 0xff;
            lexer.accept(trailByteNext ? b | Lexer.TRAIL_BYTE : b);
            trailByteNext = !trailByteNext && findings.encoding.isLeadByte(b);
        }
    }
}
