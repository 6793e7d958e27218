package pgring.config;

/** The options of an authentication method that asks somebody else. None of them shows a secret in its text. */
public sealed interface MethodOptions permits LdapOptions, PamOptions, OAuthOptions, GssOptions {}
