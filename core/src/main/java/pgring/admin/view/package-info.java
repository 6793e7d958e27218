/** The tables behind SHOW, which the HTTP API also serves as JSON. */
@NullMarked
package pgring.admin.view;

import org.jspecify.annotations.NullMarked;
