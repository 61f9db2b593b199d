#!/usr/bin/env bash
# Prints the value of SAMOVAR_CLASSPATH for the tests. `test-jars.sh missing` prints the Debian packages to install.
set -euo pipefail

libraries=(
    postgresql:libpostgresql-jdbc-java
    mariadb-java-client:libmariadb-java
    sqlite-jdbc:libxerial-sqlite-jdbc-java
    h2:libh2-java
    hsqldb:libhsqldb-java
    janino:libjanino-java
    js:librhino-java
    commons-lang:libcommons-lang-java
    commons-codec:libcommons-codec-java
    commons-vfs2:libcommons-vfs-java
    commons-logging:libcommons-logging-java
    Saxon-HE:libsaxonhe-java
)
class_path=
for library in "${libraries[@]}"; do
    jar=/usr/share/java/${library%:*}.jar
    class_path+=${class_path:+:}$jar
    if [[ ${1:-} == missing && ! -f $jar ]]; then echo "${library#*:}"; fi
done
[[ ${1:-} == missing ]] || echo "$class_path"
