package pgring.sql;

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
    boolean accept(Token token, Token previous) {
        if (valueNext) {
            if (token == Token.DEFAULT) {
                findings.possibleReset(name, 0, local);
            }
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
            return accept(token, previous);
        } else {
            if (nested && !local && token == Token.DEFAULT && name.is("authorization")) {
                findings.possibleReset("role");
            }
            boolean clearsRole = name.is("authorization") || (name.is("role") && (!token.isWord || text.is("none")));
            findings.add(clearsRole && !local ? Effect.CLEARS_ROLE : 0);
            specialForm(previous);
        }
        return false;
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
