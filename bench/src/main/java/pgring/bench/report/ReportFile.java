package pgring.bench.report;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Reads and writes a report as JSON. */
public final class ReportFile {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(SerializationFeature.INDENT_OUTPUT)
            .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .defaultSetterInfo(JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL))
            .build();

    private ReportFile() {}

    /** Reads the file, or {@code report.json} if it is a directory. */
    public static Report read(Path path) throws IOException {
        Path file = Files.isDirectory(path) ? path.resolve("report.json") : path;
        if (!Files.isRegularFile(file)) {
            throw new IOException("there is no report at " + file);
        }
        try {
            JsonNode tree = JSON.readTree(file.toFile());
            int version = tree.path("formatVersion").asInt(0);
            if (version < 1) {
                throw new IOException(file + " is not a benchmark report: it has no formatVersion");
            }
            if (version > Report.FORMAT_VERSION) {
                throw new IOException("%s has format %d, but this tool reads formats up to %d"
                        .formatted(file, version, Report.FORMAT_VERSION));
            }
            return JSON.treeToValue(tree, Report.class);
        } catch (JsonProcessingException e) {
            throw new IOException(file + " is not a benchmark report: " + e.getOriginalMessage(), e);
        }
    }

    /** Replaces the file in one step, so that an interrupted run leaves a whole report. */
    public static void write(Report report, Path file) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.writeString(draft, JSON.writeValueAsString(report) + "\n");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
