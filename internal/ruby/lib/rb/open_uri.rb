# frozen_string_literal: true

# Reads a URL as if it were a file.
module OpenURI
  # An answer that is not a success.
  class HTTPError < StandardError
    attr_reader :io

    def initialize(message, io)
      super(message)
      @io = io
    end
  end

  # A redirection that the caller did not want followed.
  class HTTPRedirect < HTTPError
    attr_reader :uri

    def initialize(message, io, uri)
      super(message, io)
      @uri = uri
    end
  end

  # What a download knows of its response.
  module Meta
    attr_reader :status, :base_uri, :meta, :metas

    def content_type
      meta['content-type'].to_s[%r{\A\s*([-+.\w]+/[-+.\w]+)\s*(?:;|\z)}, 1]&.downcase || 'application/octet-stream'
    end

    def charset
      named = meta['content-type'].to_s[/;\s*charset\s*=\s*"?([-.:\w]+)/i, 1]
      return named.downcase if named
      return yield if block_given?

      'utf-8' if content_type.start_with?('text/')
    end

    def content_encoding
      meta['content-encoding'].to_s.downcase.scan(/[-.\w]+/)
    end

    def last_modified
      Time.httpdate(meta['last-modified']) if meta.key?('last-modified')
    end

    private

    def describe(status, base_uri, metas)
      @status = status
      @base_uri = base_uri
      @metas = metas
      @meta = metas.transform_values { |values| values.join(', ') }
      self
    end
  end

  # One download, with its redirections.
  class Download
    OPTIONS = %i[http_basic_authentication open_timeout proxy read_timeout redirect ssl_ca_cert ssl_verify_mode].freeze
    # A longer body goes to a Tempfile.
    MOST_IN_MEMORY = 10_240

    def initialize(options)
      @headers, @options = options.partition { |key, _| key.is_a?(String) }.map(&:to_h)
      __refuse__('a header that is not a String') unless @headers.values.all?(String)
      (@options.keys - OPTIONS).each { |key| __refuse__("the option #{key.inspect} of open-uri") }
    end

    def follow(uri, visited = [])
      response, io = fetch(uri)
      return describe(io, response, uri) if response.is_a?(Net::HTTPSuccess)

      target = redirection(uri, response, describe(io, response, nil))
      raise "HTTP redirection loop: #{target}" if visited.include?(target.to_s)

      @options.delete(:http_basic_authentication)
      follow(target, [*visited, target.to_s])
    end

    private

    def redirection(uri, response, io)
      complaint = io.status.join(' ')
      raise HTTPError.new(complaint, io) unless %w[301 302 303 307 308].include?(response.code)

      target = uri + location(response, io)
      raise HTTPRedirect.new(complaint, io, target) unless @options.fetch(:redirect, true)

      allowed?(uri.scheme, target.scheme) ? target : raise("redirection forbidden: #{uri} -> #{target}")
    end

    # A server may not lead from https to http, or to a file.
    def allowed?(from, to)
      from == to || (from == 'http' && %w[https ftp].include?(to))
    end

    def location(response, io)
      URI.parse(response['location'])
    rescue URI::InvalidURIError
      raise HTTPError.new("#{io.status.join(' ')} (Invalid Location URI)", io)
    end

    def fetch(uri)
      __refuse__('opening a URL that is not http or https') unless uri.is_a?(URI::HTTP) && uri.host
      raise ArgumentError, 'userinfo not supported.  [RFC3986]' if uri.userinfo

      request = Net::HTTP::Get.new(uri.request_uri, @headers)
      @options[:http_basic_authentication]&.then { |user, password| request.basic_auth(user, password) }
      io = nil
      [client(uri).start { |http| http.request(request) { |response| io = save(response) } }, io]
    end

    def client(uri)
      http = Net::HTTP.new(uri.hostname, uri.port, *proxy(uri))
      @options.slice(:open_timeout, :read_timeout).each { |name, seconds| http.public_send("#{name}=", seconds) }
      secure(http) if uri.is_a?(URI::HTTPS)
      http
    end

    def proxy(uri)
      chosen = @options.fetch(:proxy, true)
      server = chosen == true ? uri.find_proxy : chosen && URI(chosen)
      return [nil] unless server

      __refuse__('a proxy of open-uri that is not http, or has a login') if server.scheme != 'http' || server.userinfo
      [server.hostname, server.port]
    end

    def secure(http)
      http.use_ssl = true
      http.verify_mode = @options[:ssl_verify_mode]
      http.cert_store = store = OpenSSL::X509::Store.new
      store.set_default_paths unless @options[:ssl_ca_cert]
      Array(@options[:ssl_ca_cert]).each { |path| File.directory?(path) ? store.add_path(path) : store.add_file(path) }
    end

    def save(response)
      io = StringIO.new
      response.read_body do |piece|
        io.write(piece)
        io = Tempfile.new('open-uri').binmode << io.string if io.is_a?(StringIO) && io.size > MOST_IN_MEMORY
      end
      io.tap(&:rewind)
    end

    def describe(io, response, uri)
      io.extend(Meta).__send__(:describe, [response.code, response.message], uri, response.to_hash)
      io.set_encoding(encoding(io.charset)) if response.key?('content-type')
      io
    end

    def encoding(name)
      Encoding.find(name || 'binary')
    rescue ArgumentError
      Encoding::BINARY
    end
  end
  private_constant :Download

  def self.open_uri(uri, *rest)
    options = rest.last.is_a?(Hash) ? rest.pop : {}
    __refuse__('opening a URL in a mode other than r or rb') unless [[], ['r'], ['rb']].include?(rest)
    io = Download.new(options).follow(URI(uri))
    return io unless block_given?

    begin
      yield io
    ensure
      io.is_a?(Tempfile) ? io.close! : io.close
    end
  end
  singleton_class.__takes__('open_uri', [String, URI], Object, Hash)
end

# The ways to open a URL.
module URI
  def self.open(name, *rest, &block)
    is_url = name.is_a?(URI) || (name.is_a?(String) && name.match?(%r{\A[a-z][-+.a-z\d]*://}i))
    __refuse__('URI.open of what is not a URL') unless is_url
    OpenURI.open_uri(name, *rest, &block)
  end

  # A URL that can be opened.
  class HTTP
    def open(*rest, &block)
      OpenURI.open_uri(self, *rest, &block)
    end

    def read(options = {})
      OpenURI.open_uri(self, options) do |io|
        io.read.extend(OpenURI::Meta).__send__(:describe, io.status, io.base_uri, io.metas)
      end
    end
  end
end
