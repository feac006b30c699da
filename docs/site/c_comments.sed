# Doxygen reads only marked comments, and the C headers have plain ones too.
1b
/NOLINT|\/\* ----|^#endif/b
s|^( *)/\* |\1/** |
s|([^ ]) +/\* |\1 /**< |
