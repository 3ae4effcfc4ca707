# Replace each line "@FILE" by a link to that figure, or by that table.
!sub(/^@/, "") { print; next }
/\.svg$/ { sub(/^out\//, ""); print "<p><img src=\"" $0 "\" alt=\"" $0 "\"></p>"; next }
{
    print "<pre>"
    while ((getline line < $0) > 0) {
        gsub(/&/, "\\&amp;", line)
        gsub(/</, "\\&lt;", line)
        print line
    }
    print "</pre>"
}
