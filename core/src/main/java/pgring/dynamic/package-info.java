/**
 * Finds what the SQL can be that code builds at run time. The scanner judges each string by itself. That holds for the whole only
 * if no command and no function's name is put together from parts, and if no part is unknown. This package proves that, or fails.
 */
@NullMarked
package pgring.dynamic;

import org.jspecify.annotations.NullMarked;
