# frozen_string_literal: true

require 'spec_helper'

describe 'shop_version' do
  before do
    Facter.clear
    allow(Facter::Core::Execution).to receive(:execute).and_call_original
    allow(Facter::Core::Execution).to receive(:execute).with('shop --version').and_return('shop 1.2')
  end

  context 'passed' do
    it { expect(Facter.fact(:shop_version).value).to eq('1.2') }

    it 'is confined' do
      allow(Facter.fact(:kernel)).to receive(:value).and_return('Darwin')
      expect(Facter.value(:shop_version)).to be_nil
    end
  end

  context 'failed' do
    it { expect(Facter.value(:shop_version)).to eq('1.3') }
  end
end
