/** The HTTP API and the dashboard. None of it is loaded unless admin_listen is set. */
@NullMarked
package pgring.admin.http;

import org.jspecify.annotations.NullMarked;
