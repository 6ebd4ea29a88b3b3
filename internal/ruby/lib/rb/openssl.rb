# frozen_string_literal: true

module OpenSSL
  # A large number.
  class BN
    include Comparable

    def initialize(number, base = 10)
      __refuse__("a BN of a #{number.class} with a base") unless base == 10 || number.is_a?(String)
      text = base == 2 ? "0#{number.unpack1('H*')}" : number.to_s
      __refuse__("a BN of #{text.inspect}") unless text.match?(base == 10 ? /\A-?\d+\z/ : /\A-?\h+\z/)
      @number = text.to_i(base == 2 ? 16 : base)
    end

    def to_i
      @number
    end
    alias to_int to_i

    def to_s(base = 10)
      return @number.to_s if base == 10 || (base == 16 && @number.zero?)
      return @number.abs.digits(256).reverse.drop_while(&:zero?).pack('C*') if base == 2

      @number.to_s(16).upcase.sub(/\A(-?)(?=\h(?:\h\h)*\z)/, '\10')
    end

    def <=>(other)
      __refuse__("comparing a BN with a #{other.class}") unless other.is_a?(Integer) || other.is_a?(BN)
      @number <=> other.to_int
    end

    def ==(other)
      (other.is_a?(Integer) || other.is_a?(BN)) && @number == other.to_int
    end

    def eql?(other)
      other.is_a?(BN) && self == other
    end

    def hash
      [BN, @number].hash
    end

    def num_bits
      @number.abs.bit_length
    end

    def num_bytes
      (num_bits + 7) / 8
    end

    base = ->(given) { [2, 10, 16].any? { |known| known.eql?(given) } }
    __takes__('initialize', [String, Integer, BN], base)
    __takes__('to_s', base)
  end

  module X509
    class StoreError < OpenSSLError; end

    # The subject or the issuer of a certificate.
    class Name
      include Comparable

      COMPAT = 0
      RFC2253 = 17_892_119
      # The ASN.1 tag that each kind of entry has, unless it is given one.
      TAGS = {
        12 => %w[CN SN L ST street O OU title description businessCategory postalCode name GN
                 organizationIdentifier UID],
        19 => %w[C serialNumber], 22 => %w[emailAddress DC]
      }.flat_map { |tag, names| names.product([tag]) }.to_h.freeze
      private_constant :TAGS

      def self.parse(text)
        parts = text.start_with?('/') ? text[1..].split('/') : text.split(',').map(&:strip)
        new(parts.map { |part| part.split('=', 2) })
      end

      def initialize(entries = [])
        @entries = entries.map { |name, value, tag| [name, value, tag || TAGS[name]] }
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

      def ==(other)
        other.is_a?(Name) && to_utf8.downcase.squeeze(' ') == other.to_utf8.downcase.squeeze(' ')
      end
      alias eql? ==

      def hash
        to_utf8.downcase.squeeze(' ').hash
      end

      # OpenSSL orders names by their encoded bytes.
      def <=>(other)
        return unless other.is_a?(Name)

        self == other ? 0 : __refuse__('the order of two names')
      end
      alias cmp <=>
      entry = ->(given) { given.is_a?(Array) && TAGS.key?(given[0]) && given[1].is_a?(String) }
      __takes__('initialize', ->(given) { given.is_a?(Array) && given.all?(entry) })
      singleton_class.__takes__('parse', String)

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
        __refuse__('verifying a certificate with a block') if block_given?
        X509.__verify__(self, [certificate, *chain])
      end

      __takes__('verify', Certificate, [Array, NilClass])
      __takes__('add_file add_path', String)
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
        self.ssl_version = version if version
      end

      def ssl_version=(version)
        number = version.start_with?('TLS') ? SSL.const_get("TLS#{version[/1(_\d)?/]}_VERSION") : 0
        @min_version = @max_version = number
      end

      def freeze
        __refuse__('freezing an SSLContext')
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

      __takes__('min_version= max_version=', [0, TLS1_VERSION..TLS1_3_VERSION, /\ATLS1(?:_[123])?\z/, NilClass])
      __takes__('ssl_version=', /\A(?:TLSv1(?:_[12])?|SSLv23)(?:_client)?\z/)
      private :min_version, :max_version
    end
  end
end
