package pgring.sql;

import pgring.sql.Verdict.PossibleReset;

/** Reads the scope and the name of one SET or RESET. Keywords such as LOCAL are also valid parts of a name. */
final class SetStatement {
    private final Findings findings;
    private final Text text;
    private final boolean nested;
    private final Text name = new Text();
    private boolean reset;
    private boolean local;
    private boolean wordNext;
    private boolean valueNext;

    SetStatement(Findings findings, Text text, boolean nested) {
        this.findings = findings;
        this.text = text;
        this.nested = nested;
    }

    void begin(boolean isReset) {
        reset = isReset;
        local = false;
        wordNext = true;
        valueNext = false;
        name.clear();
    }

    /** Returns whether it needs another token. */
    boolean accept(Token token, Token previous, int sign) {
        if (valueNext) {
            value(token, sign);
            return false;
        }
        if (wordNext) {
            if (!token.isWord) {
                incomplete();
                return false;
            }
            name.add(text);
            wordNext = false;
            return true;
        }
        if (token == Token.DOT) {
            name.add('.');
            wordNext = true;
            return true;
        }
        if (reset ? token == Token.SEMICOLON : token == Token.EQUALS || token == Token.TO || token == Token.FROM) {
            findings.setting(name, local);
            if (nested && reset) {
                findings.possibleReset(name, 0, false);
            }
            valueNext = nested && !reset;
            return valueNext;
        } else if (reset || name.contains('.')) {
            incomplete();
        } else if (previous == Token.LOCAL || previous == Token.SESSION) {
            local |= previous == Token.LOCAL;
            name.clear();
            wordNext = true;
            return accept(token, previous, sign);
        } else {
            if (nested && !local && token == Token.DEFAULT && name.is("authorization")) {
                findings.possibleReset("role");
            }
            boolean clearsRole = name.is("authorization") || (name.is("role") && (!token.isWord || text.is("none")));
            findings.add(clearsRole && !local ? Effect.CLEARS_ROLE : 0);
            specialForm(previous);
            return nested && specialValue(token);
        }
        return false;
    }

    private void value(Token token, int sign) {
        if (token == Token.DEFAULT || (token == Token.LOCAL && name.is("timezone"))) {
            findings.possibleReset(name, 0, local);
        } else if (findings.valuesMayBeDefault && (token == Token.SEMICOLON || sign == '%')) {
            // Another part of the dynamic SQL gives it.
            findings.computedValue(name.toLowerCase(), true);
        }
    }

    /** For the forms without an equals sign that can reset. Returns whether the value is still to come. */
    private boolean specialValue(Token token) {
        valueNext = name.is("time");
        if (name.is("names") && (token == Token.DEFAULT || token == Token.SEMICOLON)) {
            findings.possibleReset(local ? PossibleReset.local("client_encoding") : "client_encoding");
        } else if (name.is("authorization") && findings.valuesMayBeDefault && !token.isWord && token != Token.STRING) {
            findings.computedValue("session_authorization", true);
        } else if (valueNext) {
            name.clear();
            "timezone".chars().forEach(name::add);
        }
        return valueNext;
    }

    private void specialForm(Token word) {
        switch (word) {
            case TRANSACTION, CONSTRAINTS -> {}
            case CHARACTERISTICS -> findings.add(local ? 0 : Effect.SETTINGS);
            case PARSE_SETTING, TIME ->
                findings.add((local ? Effect.LOCAL_PARSE_SETTINGS : Effect.SETTINGS)
                        | (word == Token.TIME || name.is("xml") || name.is("names") ? Effect.OWN_PLANS : Effect.PATH));
            default -> incomplete();
        }
    }

    /** At the top level this is a syntax error. In dynamic SQL the rest of the name is computed, unless this SET is an UPDATE's. */
    private void incomplete() {
        boolean mayBeUpdates = !local && findings.openStrings == 1 && !findings.inNestedBlock;
        if (nested && !reset && !mayBeUpdates) {
            findings.unnamedSetting(local);
        } else {
            findings.hasOpenSet |= nested && !reset;
            findings.add(Effect.SETTINGS | Effect.OWN_PLANS | (name.is("session") ? Effect.PATH : 0));
        }
        if (nested && reset && (name.is("time") || name.is("session"))) {
            findings.possibleReset(name.is("time") ? "timezone" : "role");
        } else if (nested && reset) {
            findings.possibleReset(null, 0, false);
        }
    }
}
