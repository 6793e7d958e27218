package pgring.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ongres.stringprep.Tables;
import java.text.Normalizer;
import java.util.Arrays;

/**
 * Normalises a password for SCRAM exactly as PostgreSQL and libpq do. They depart from RFC 4013, and so from the
 * libraries, in two ways: U+200B becomes a space rather than nothing, and characters are judged before normalisation.
 */
final class SaslPrep {
    private SaslPrep() {}

    /** A password that is not UTF-8, or that the rules prohibit, is used as it is. */
    static byte[] apply(byte[] password) {
        String text = new String(password, UTF_8);
        if (text.chars().allMatch(c -> c < 0x80) || !Arrays.equals(text.getBytes(UTF_8), password)) {
            return password;
        }
        int[] mapped = text.codePoints()
                .map(c -> Tables.prohibitionNonAsciiSpace(c) ? ' ' : c)
                .filter(c -> !Tables.mapToNothing(c))
                .toArray();
        if (mapped.length == 0 || Arrays.stream(mapped).anyMatch(SaslPrep::isProhibited) || mixesDirections(mapped)) {
            return password;
        }
        return Normalizer.normalize(new String(mapped, 0, mapped.length), Normalizer.Form.NFKC)
                .getBytes(UTF_8);
    }

    private static boolean isProhibited(int c) {
        return Tables.unassignedCodePoints(c)
                || Tables.prohibitionAsciiControl(c)
                || Tables.prohibitionNonAsciiControl(c)
                || Tables.prohibitionPrivateUse(c)
                || Tables.prohibitionNonCharacterCodePoints(c)
                || Tables.prohibitionInappropriatePlainText(c)
                || Tables.prohibitionInappropriateCanonicalRepresentation(c)
                || Tables.prohibitionChangeDisplayProperties(c)
                || Tables.prohibitionTaggingCharacters(c);
    }

    /** Text with a right-to-left character must begin and end with one, and hold no left-to-right one. */
    private static boolean mixesDirections(int[] text) {
        return Arrays.stream(text).anyMatch(Tables::bidirectionalPropertyRorAL)
                && (Arrays.stream(text).anyMatch(Tables::bidirectionalPropertyL)
                        || !Tables.bidirectionalPropertyRorAL(text[0])
                        || !Tables.bidirectionalPropertyRorAL(text[text.length - 1]));
    }
}
