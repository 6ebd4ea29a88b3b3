# frozen_string_literal: true

require 'spec_helper'

describe 'shop::site' do
  let(:title) { 'main' }
  let(:params) { { aliases: ['$www', "it's"] } }

  context 'passed' do
    it { is_expected.to contain_notify('site main').with_message("MAIN $WWW IT'S") }

    context 'with a bad title' do
      let(:title) { 'bad' }

      it { is_expected.to raise_error(Puppet::Error, /no name for a site/) }
    end
  end

  context 'failed' do
    let(:params) { super().merge(colour: 'red') }

    it { is_expected.to contain_notify('site main') }
  end
end
