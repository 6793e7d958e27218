package pgring.control;

import java.time.Instant;

/** When a certificate in the file of some setting stops being valid. */
public record CertificateExpiry(String setting, String subject, Instant notAfter) {}
