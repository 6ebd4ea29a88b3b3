# frozen_string_literal: true

require 'net/http/header'
require 'net/http/request'
require 'net/http/reader'
require 'net/http/response'
require 'net/http/connection'

module Net
  # A client of one server. Each request has a connection of its own.
  class HTTP
    include HTTPConnection

    # The calls that need no client.
    module Shortcuts
      def start(address, *args, **options, &block)
        options = args.pop if options.empty? && args.last.is_a?(Hash)
        http = new(address, args.first || (options[:use_ssl] && 443), *args.drop(1))
        options.each { |name, value| http.public_send("#{name}=", value) if http.respond_to?("#{name}=") }
        http.start(&block)
      end

      def get(*args)
        get_response(*args).body
      end

      def get_response(uri, path_or_headers = nil, port = nil, &block)
        return visit(uri) { |http| http.request_get(uri, path_or_headers, &block) } unless path_or_headers.is_a?(String)

        start(uri, port) { |http| http.request_get(path_or_headers, &block) }
      end

      def post(uri, data, headers = nil)
        visit(uri) { |http| http.post(uri, data, headers) }
      end

      def post_form(uri, form)
        request = Post.new(uri)
        request.set_form_data(form)
        request.basic_auth(uri.user, uri.password) if uri.user
        visit(uri) { |http| http.request(request) }
      end

      __takes__('get_response', [URI, String], [String, Hash, NilClass], [Integer, String, NilClass])

      def default_port
        80
      end

      define_method(:Proxy) do |*proxy|
        Class.new(self) { define_method(:initialize) { |address, port = nil, *| super(address, port, *proxy) } }
      end

      private

      def visit(uri, &block)
        start(uri.hostname, uri.port, use_ssl: uri.scheme == 'https', &block)
      end
    end
    extend Shortcuts

    attr_reader :address, :port
    attr_accessor :open_timeout, :read_timeout, :write_timeout, :ssl_timeout, :keep_alive_timeout, :max_retries

    def initialize(address, port = nil, proxy = :ENV, *details)
      @address = address
      @port = port || 80
      @open_timeout = @read_timeout = @write_timeout = 60
      @keep_alive_timeout = 2
      @max_retries = 1
      choose_proxy(proxy, *details) if proxy
    end

    def inspect
      "#<#{self.class} #{address}:#{port} open=#{started?}>"
    end

    def use_ssl=(wanted)
      wanted = wanted ? true : false
      raise IOError, 'use_ssl value changed, but session already started' if started? && use_ssl? != wanted

      @use_ssl = wanted
    end

    def use_ssl?
      @use_ssl ? true : false
    end

    def started?
      @started ? true : false
    end
    alias active? started?

    def start
      raise IOError, 'HTTP session already opened' if started?

      @socket = connect
      @started = true
      return self unless block_given?

      begin
        yield self
      ensure
        finish if started?
      end
    end

    def finish
      raise IOError, 'HTTP session not yet started' unless started?

      @started = false
      @socket&.close
      @socket = nil
    end

    def request(request, body = nil, &block)
      return start { request(request.tap { request['connection'] ||= 'close' }, body, &block) } unless started?

      request.__send__(:supply, body) if body
      exchange(request, &block)
    end

    def send_request(method, path, data = nil, headers = nil)
      request(HTTPGenericRequest.new(method, !data.nil?, method != 'HEAD', path, headers), data)
    end

    def get(path, headers = nil, destination = nil, &block)
      request_get(path, headers) { |response| response.read_body(destination, &block) }
    end

    { post: Post, patch: Patch }.each do |name, kind|
      define_method(name) do |path, data, headers = nil, destination = nil, &block|
        request(kind.new(path, headers), data) { |response| response.read_body(destination, &block) }
      end
    end

    def put(path, data, headers = nil)
      request(Put.new(path, headers), data)
    end

    { head: [Head], options: [Options], delete: [Delete, { 'Depth' => 'Infinity' }] }.each do |name, (kind, usual)|
      define_method(name) { |path, headers = usual| request(kind.new(path, headers)) }
    end

    def request_get(path, headers = nil, &block)
      request(Get.new(path, headers), &block)
    end

    def request_head(path, headers = nil, &block)
      request(Head.new(path, headers), &block)
    end

    def request_post(path, data, headers = nil, &block)
      request(Post.new(path, headers), data, &block)
    end

    text = [String, NilClass]
    port = [Integer, String, NilClass]
    __takes__('initialize', String, port, [*text, :ENV, false], port, text, text, text)
    __takes__('max_retries=', ->(tries) { tries.is_a?(Integer) && !tries.negative? })
  end
end
