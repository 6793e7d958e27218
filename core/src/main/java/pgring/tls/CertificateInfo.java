package pgring.tls;

import java.nio.file.Path;
import java.time.Instant;

/** One configured certificate and its dates, with the setting and the file that it came from. */
public record CertificateInfo(String setting, Path file, String subject, Instant notBefore, Instant notAfter) {}
