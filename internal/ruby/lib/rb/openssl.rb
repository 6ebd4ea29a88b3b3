# frozen_string_literal: true

module OpenSSL
  # A large number.
  class BN
    include Comparable

    def initialize(number, base = 10)
      @number = case base
                when 10, 16 then number.is_a?(String) ? Integer(number, base) : number.to_i
                when 2 then number.unpack1('H*').to_i(16)
                else __refuse__("a BN in base #{base}")
                end
    end

    def to_i
      @number
    end
    alias to_int to_i

    def to_s(base = 10)
      return @number.to_s if base == 10 || (base == 16 && @number.zero?)

      hex = @number.to_s(16).upcase.sub(/\A(-?)(?=\h(?:\h\h)*\z)/, '\10')
      { 16 => hex, 2 => [hex].pack('H*') }.fetch(base) { __refuse__("a BN in base #{base}") }
    end

    def <=>(other)
      __refuse__("comparing a BN with a #{other.class}") unless other.is_a?(Integer) || other.is_a?(BN)
      @number <=> other.to_int
    end

    def ==(other)
      (other.is_a?(Integer) || other.is_a?(BN)) && @number == other.to_int
    end

    def num_bits
      @number.abs.bit_length
    end

    def num_bytes
      (num_bits + 7) / 8
    end
  end

  module X509
    class StoreError < OpenSSLError; end

    # The subject or the issuer of a certificate.
    class Name
      include Comparable

      COMPAT = 0
      RFC2253 = 17_892_119
      UTF8_STRING = 12

      def self.parse(text)
        new(text.split(text.start_with?('/') ? '/' : /,\s*/).reject(&:empty?).map { |part| part.strip.split('=', 2) })
      end

      def initialize(entries = [])
        @entries = entries.map { |name, value, tag| [name, value, tag || UTF8_STRING] }
      end

      def to_a
        @entries.map(&:dup)
      end

      def to_s(format = nil)
        return escape_bytes(to_utf8, '\\') if format == RFC2253

        __refuse__("a name in the format #{format}") if format
        escape_bytes(@entries.map { |name, value| "/#{name}=#{value.gsub(%r{[/+]}) { |c| "\\#{c}" }}" }.join, '\x')
      end

      def to_utf8
        parts = @entries.reverse.map { |name, value| "#{name}=#{value.gsub(/[,+"\\<>;]|\A[ #]| \z/) { |c| "\\#{c}" }}" }
        parts.join(',').force_encoding('UTF-8')
      end

      def inspect
        "#<OpenSSL::X509::Name #{to_utf8}>"
      end

      def <=>(other)
        return unless other.is_a?(Name)

        to_utf8.downcase.squeeze(' ') <=> other.to_utf8.downcase.squeeze(' ')
      end
      alias cmp <=>
      __takes__('initialize', Array)

      private

      def escape_bytes(text, prefix)
        text.bytes.map { |byte| byte.between?(32, 126) ? byte.chr : prefix + format('%02X', byte) }.join
      end
    end

    # The certificates that are trusted.
    class Store
      PEM = /-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----/m.freeze

      def certificates
        @certificates ||= []
      end

      def default_paths?
        @default_paths
      end

      def set_default_paths
        @default_paths = true
        nil
      end

      def add_cert(certificate)
        raise TypeError, "wrong argument type #{certificate.class}" unless certificate.is_a?(Certificate)

        certificates << certificate
        self
      end

      def add_file(path)
        found = File.file?(path) ? File.binread(path).scan(PEM) : []
        raise StoreError, 'X509_LOOKUP_load_file: no certificate or crl found' if found.empty?

        found.each { |text| add_cert(Certificate.new(text)) }
        self
      end

      def add_path(folder)
        Dir.glob('????????.[0-9]', base: folder).each { |name| add_file(File.join(folder, name)) }
        self
      end

      def verify(certificate, chain = nil)
        X509.__verify__(self, [certificate, *chain])
      end
    end
  end

  module SSL
    # The settings of a connection.
    class SSLContext
      attr_accessor :cert, :key, :extra_chain_cert, :ca_file, :ca_path, :cert_store, :verify_mode, :verify_hostname,
                    :min_version, :max_version

      def initialize(version = nil)
        @verify_mode = VERIFY_NONE
        @verify_hostname = false
        self.ssl_version = version
      end

      def ssl_version=(version)
        @min_version = @max_version = version
      end

      define_method(:set_params) do |given = {}|
        params = { verify_mode: VERIFY_PEER, verify_hostname: true }.merge(given)
        params.each { |name, value| public_send("#{name}=", value) }
        @cert_store = X509::Store.new.tap(&:set_default_paths) unless ca_file || ca_path || cert_store
        params
      end

      # Gives one Store of all that the settings trust.
      def trusted
        store = X509::Store.new
        store.certificates.concat(cert_store.certificates) if cert_store
        store.set_default_paths if cert_store&.default_paths?
        store.add_file(ca_file) if ca_file
        ca_path ? store.add_path(ca_path) : store
      end

      __takes__('min_version= max_version= ssl_version=', [Integer, /\A(?:TLS|SSLv23)/, NilClass])
      private :min_version, :max_version
    end
  end
end
