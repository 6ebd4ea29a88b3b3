package labtest

// StartPuppetDB starts PostgreSQL and PuppetDB on a host of the Server image. PuppetDB answers plain HTTP on localhost:8080.
func (h *Host) StartPuppetDB() {
	h.t.Helper()
	h.Must(`
		systemctl start postgresql
		until pg_isready -q; do sleep 0.5; done
		password=$(sed -n 's/^password = //p' /etc/puppetdb/conf.d/database.ini)
		cd /
		runuser -u postgres -- psql -q -c "drop database if exists puppetdb" -c "drop role if exists puppetdb" \
			-c "create role puppetdb login createrole password '$password'" \
			-c "create database puppetdb owner puppetdb encoding 'UTF8' locale 'C' template template0" \
			-c '\c puppetdb' -c 'create extension pg_trgm'
		echo 'JAVA_ARGS="-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"' >/etc/default/puppetdb
		systemctl start puppetdb || { journalctl -u puppetdb -n 30; tail -n 30 /var/log/puppetdb/puppetdb.log; exit 1; }`)
}
