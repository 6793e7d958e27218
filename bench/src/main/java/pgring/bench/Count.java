package pgring.bench;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a number of clients, shards or the like. */
final class Count implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
        if (!text.matches("[1-9]\\d{0,6}")) {
            throw new TypeConversionException("\"" + text + "\" is not a whole number from 1 to 9999999");
        }
        return Integer.valueOf(text);
    }
}
